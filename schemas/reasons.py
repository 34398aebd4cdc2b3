"""Why a row or a cell is refused. Files hold the English; the report can say it in Spanish."""

import re

from foldwise.schemas.notice import Notice

_SPANISH: dict[re.Pattern[str], str] = {}


def _both(en: str, es: str) -> str:
    """The English, in which each {} stands for a detail that both languages show."""
    _SPANISH[re.compile(re.escape(en).replace(r"\{\}", "(.*)"), re.DOTALL)] = es
    return en


def bilingual(reason: str) -> Notice:
    for english, spanish in _SPANISH.items():
        if details := english.fullmatch(reason):
            return Notice(reason, spanish.format(*details.groups()))
    return Notice(reason, reason)


NOT_A_NUMBER = _both("type: not a number", "tipo: no es un número")
NOT_A_DATE = _both("type: not a date", "tipo: no es una fecha")
NOT_A_BOOLEAN = _both("type: not yes or no", "tipo: no es sí ni no")
TWOFOLD_NUMBER = _both(
    "decimal: the mark could be a decimal or a thousands separator",
    "decimal: el signo puede separar decimales o miles",
)
TWOFOLD_DATE = _both(
    "day_first: the day and the month could be either way round",
    "day_first: no se sabe si va primero el día o el mes",
)
FRACTION = _both(
    "percent: looks like a fraction, but the model was trained on percentages",
    "porcentaje: parece una fracción, pero el modelo se entrenó con porcentajes",
)

BELOW = _both("min: {}", "mínimo: {}")
ABOVE = _both("max: {}", "máximo: {}")
UNDECLARED_LEVEL = _both("levels: not a declared level", "niveles: no es un nivel declarado")
OFF_PATTERN = _both("pattern: {}", "patrón: {}")
REQUIRED = _both("required: the value is missing", "obligatorio: falta el valor")
REPEATED = _both("unique: an earlier row has this value", "único: ya está en una fila anterior")
BROKEN_RULE = _both("rule: {}", "regla: {}")

NO_ROLE = _both("{}: the value is missing", "{}: falta el valor")
NEGATIVE_WEIGHT = _both("weight: negative", "peso: es negativo")
NO_EXPOSURE = _both("target.exposure: not positive", "exposición: no es positiva")
TOTAL_ROW = _both("total: the row adds up the others", "total: la fila suma las demás")

RAGGED = _both("ragged: {} cells instead of {}", "línea irregular: {} celdas en vez de {}")
NOT_JSON = _both("ragged: not valid JSON", "línea irregular: no es JSON válido")

NO_HISTORY = _both(
    "lags: no earlier value is known", "retardos: no se conoce ningún valor anterior"
)

EMPTY_MESSAGE = _both(
    "has no content, or was deleted before it could be stored",
    "no tiene contenido, o se borró antes de poder guardarse",
)
MESSAGE_NOT_TEXT = _both("is not UTF-8 text", "no es texto UTF-8")
MESSAGE_NOT_JSON = _both("is not JSON: {}", "no es JSON: {}")
MESSAGE_NOT_AN_OBJECT = _both("is not a JSON object with fields", "no es un objeto JSON con campos")
TOO_MANY_FIELDS = _both(
    "takes the stream past {} field names", "hace que el flujo supere los {} nombres de campo"
)
