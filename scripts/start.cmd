@echo off
rem Sets up what is missing, and runs `pixloom` with these arguments. PYTHON names another Python.
call "%~dp0environment.cmd" start
if errorlevel 1 exit /b 1
"%~dp0..\.venv\Scripts\python.exe" -P -m pixloom %*
exit /b %errorlevel%
