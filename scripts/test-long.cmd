@echo off
rem Runs the tests that scripts\test leaves out. Arguments go to pytest.
call "%~dp0test.cmd" -m long %*
exit /b %errorlevel%
