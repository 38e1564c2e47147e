"""The one exception tree. Every message names the cause and is fit to show to a user."""


class HmnetError(Exception):
    """Something that the user can put right."""


class InputError(HmnetError):
    """Audio, text or an option that cannot be used."""


class LimitError(InputError):
    """Input beyond a stated limit of size or duration."""


class ModelError(HmnetError):
    """A model that is damaged, of an unknown format, or not downloaded yet."""


class UnknownModelError(ModelError):
    """No model has the requested name."""


class BusyError(HmnetError):
    """The server is full; the same request may succeed later."""


def explain(error: Exception) -> str:
    """Put a pydantic validation error, or any other, on one line."""
    if not hasattr(error, "errors"):
        return str(error)
    problems = []
    for problem in error.errors():
        place = ".".join(map(str, problem["loc"]))
        problems.append(f"{place}: {problem['msg']}" if place else problem["msg"])
    return "; ".join(problems)
