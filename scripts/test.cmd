@echo off
rem Sets up what is missing, and runs all tests but the long ones. Arguments go to pytest.
rem PYTHON names another Python.
setlocal
call "%~dp0environment.cmd" test
if errorlevel 1 exit /b 1
set PYTHONUTF8=1
cd /d "%~dp0.."
.venv\Scripts\python.exe -m pytest --numprocesses auto --dist worksteal -m "not long" %*
exit /b %errorlevel%
