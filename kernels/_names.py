"""Parameters that name columns or hold formulas, so that the editor can offer the names."""

from typing import Annotated

from pixloom.runtime.language.annotations import ColumnOf, Formula

ColumnName = Annotated[str, ColumnOf("src")]
ColumnNames = Annotated[tuple[str, ...], ColumnOf("src")]
FormulaText = Annotated[str, Formula("p", "q")]
ColumnOrFormula = Annotated[FormulaText, ColumnOf("src")]
