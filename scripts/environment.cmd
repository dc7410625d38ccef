@echo off
rem Runs environment.py with the Python that PYTHON names, or else with the newest one.
setlocal
set base=python
call py -3 --version >nul 2>nul
if not errorlevel 1 set base=py -3
if defined PYTHON set base="%PYTHON%"
call %base% --version >nul 2>nul
if errorlevel 1 goto missing
%base% "%~dp0environment.py" %*
exit /b %errorlevel%

:missing
echo Pixloom needs Python 3.11 or later. Install it from python.org, or set PYTHON to yours. 1>&2
exit /b 1
