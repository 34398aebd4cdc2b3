"""What has to be said about the plain model."""

from collections.abc import Iterator

from foldwise.schemas.notice import Notice

MOSTLY_BLANK = Notice("left out: blank in most rows", "omitida: vacía en la mayoría de las filas")
CONSTANT = Notice("constant in these rows", "constante en estas filas")
COLLINEAR = Notice("collinear with earlier terms", "colineal con términos anteriores")
SEPARATION = Notice(
    "separation: no finite estimate exists", "separación: no existe una estimación finita"
)
NOT_CONVERGED = Notice("the fit did not converge", "el ajuste no convergió")
NO_ERROR = Notice(
    "no robust error: it rests on one row, group or time",
    "sin error robusto: depende de una fila, un grupo o un instante",
)
MANY_LEVELS = Notice(
    "left out for its many levels; name it in effects.features to include it",
    "omitida por sus muchos niveles; nómbrela en effects.features para incluirla",
)
MANY_TERMS = Notice(
    "too many terms for one plain model; choose some in effects.features",
    "demasiados términos para un modelo simple; elija algunos en effects.features",
)
NO_TERMS = Notice(
    "no number, boolean, category or date can be used",
    "no hay números, booleanos, categorías ni fechas utilizables",
)
FEW_ROWS = Notice(
    "there are no more usable rows than terms; choose some in effects.features",
    "no hay más filas utilizables que términos; elija algunos en effects.features",
)
CONSTANT_TARGET = Notice(
    "the target is constant in the usable rows",
    "la respuesta es constante en las filas utilizables",
)


def not_fitted(reason: Notice) -> Notice:
    return Notice(
        f"No effects were estimated: {reason.en}.", f"No se estimaron efectos: {reason.es}."
    )


def on_rows(
    used: int, complete: int, train: int, imputations: int, sampled: bool
) -> Iterator[Notice]:
    if imputations:
        yield Notice(
            f"Effects use n = {used} rows. Only {complete} training rows are complete, so blanks "
            f"were imputed {imputations} times, from the other terms and the target, and the fits "
            "pooled by Rubin’s rules. This assumes that values are missing at random.",
            f"Los efectos usan n = {used} filas. Solo {complete} filas de entrenamiento están "
            f"completas, así que los huecos se imputaron {imputations} veces, con los demás "
            "términos y la respuesta, y los ajustes se combinaron con las reglas de Rubin. Esto "
            "supone ausencia aleatoria (MAR).",
        )
    elif complete < train:
        yield Notice(
            f"Effects use n = {used} complete cases; {train - complete} training rows with a "
            "blank or no weight are left out.",
            f"Los efectos usan n = {used} casos completos; se omiten {train - complete} filas de "
            "entrenamiento con algún hueco o sin peso.",
        )
    else:
        yield Notice(
            f"Effects use n = {used} training rows.",
            f"Los efectos usan n = {used} filas de entrenamiento.",
        )
    if sampled:
        yield Notice(
            "Those are a random sample of the usable rows, to bound the work. Naming columns in "
            "effects.features allows more.",
            "Son una muestra aleatoria de las filas utilizables, para acotar el cálculo. Nombrar "
            "columnas en effects.features permite más.",
        )


def on_errors(errors: str, group: str | None, dispersion: float) -> Notice:
    en, es = {
        "model": ("model-based", "los del modelo"),
        "weights": (
            "robust, as sampling weights need",
            "robustos, como exigen los pesos muestrales",
        ),
        "overdispersion": (
            f"robust, since the counts vary {dispersion:.1f} times as much as Poisson counts",
            f"robustos, pues los recuentos varían {dispersion:.1f} veces lo que unos de Poisson",
        ),
        "cluster": (f"clustered by {group}", f"robustos por conglomerados de {group}"),
        "time": (
            "Newey–West, robust to correlation over time",
            "de Newey–West, robustos a la correlación temporal",
        ),
    }[errors]
    return Notice(f"Standard errors are {en}.", f"Los errores estándar son {es}.")


def on_few_groups(groups: int) -> Notice:
    return Notice(
        f"With only {groups} groups, clustered standard errors tend to be too small.",
        f"Con solo {groups} grupos, los errores por conglomerados tienden a quedarse cortos.",
    )


def on_few_times(times: int) -> Notice:
    return Notice(
        f"Rows of one time may share their errors, and there are only {times} times, so the "
        "intervals are wide.",
        f"Las filas de un mismo instante pueden compartir errores, y solo hay {times} instantes, "
        "así que los intervalos son amplios.",
    )


def on_separation(terms: list[str]) -> Notice:
    names = ", ".join(terms[:4]) + (f", … ({len(terms)})" if len(terms) > 4 else "")
    return Notice(
        f"Separation: some rows’ outcomes are predicted perfectly, so these terms have no finite "
        f"effect: {names}. Merge rare levels, or choose fewer terms in effects.features.",
        f"Separación: el resultado de algunas filas se predice sin error, así que estos términos "
        f"no tienen efecto finito: {names}. Agrupe niveles raros o elija menos términos en "
        "effects.features.",
    )
