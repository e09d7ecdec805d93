"""Choose among the sheets or the arrays of a file."""

from collections.abc import Sequence

from ..._columns.headings import folded
from ..._errors import TopologyError
from ..._keywords import Options


def choose_part(
    noun: str, names: Sequence[str], fitting: Sequence[str], options: Options
) -> tuple[str, Options]:
    """Return the part that the user names, else the only one that fits, and the options that are left."""

    def named(name: object) -> list[str]:
        # A field of a MATLAB struct may go by its own name.
        spelled = [part for part in names if folded(name) in (folded(part), folded(part.rpartition(".")[2]))]
        return [part for part in names if part == name] or spelled

    listed = ", ".join(map(repr, fitting or names))
    if not names:
        raise TopologyError(f"the file holds no {noun} with data.")
    if options.sheet is not None:
        if len(found := named(options.sheet)) != 1:
            raise TopologyError(f"sheet={options.sheet!r} names none of its {noun}s. Choose from {listed}.")
        return found[0], options._replace(sheet=None)
    # In a lone sheet, a name that it shares with a column means the column.
    may_name = isinstance(options.weight, str) and (
        noun == "array" or len(names) > 1 or options.weight in names
    )
    if may_name and len(found := named(options.weight)) == 1:
        return found[0], options._replace(weight=...)
    if len(fitting or names) > 1:
        keyword = "weight" if options.weight is ... else "sheet"
        choices = " or ".join(f'{keyword}="{name}"' for name in fitting or names)
        raise TopologyError(f"the file holds several {noun}s. Pass {choices}.")
    return (fitting or names)[0], options
