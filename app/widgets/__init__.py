"""The theme, and the general widgets and dialogs that every part of the editor uses."""

from pixloom.app.widgets import qt_imports

qt_imports.drop_feature_hook()
