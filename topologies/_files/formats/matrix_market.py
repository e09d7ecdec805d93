"""Matrix Market, which SciPy parses."""

import io
import re

from ..._checks import MAX_EDGES, node_count
from ..._errors import TopologyError
from ..._keywords import Options
from ..reading import Result, edges_result, matrix_result, weight_note

_HEAD = re.compile(
    r"\s*%+ ?MatrixMarket +matrix +(coordinate|array) +(real|double|integer|pattern) +([\w-]+).*\n"
    r"(?:[ \t]*(?:%.*)?\n)*[ \t]*(\d{1,30})[ \t]+(\d{1,30})[ \t]*(\d{0,30})",
    re.IGNORECASE,
)


def read_matrix_market(text: str, options: Options) -> Result:
    """Read a Matrix Market file. Its nodes are 1 to n, as the file numbers them."""
    from scipy.io import mmread

    head = _HEAD.match(text)
    if head is None:
        raise TopologyError(
            "the first line must be like '%%MatrixMarket matrix coordinate real general', "
            "with real, integer or pattern entries, and then a line that gives its size."
        )
    layout, field, symmetry = (word.lower() for word in head.groups()[:3])
    size = node_count(int(head[4]), name="the declared number of nodes")
    if size != int(head[5]):
        raise TopologyError(f"an adjacency matrix must be square, but this one is {size} x {head[5]}.")
    entries = int(head[6] or 0) if layout == "coordinate" else size * size
    if entries > MAX_EDGES:
        raise TopologyError(f"the file declares {entries:,} entries, over the limit of {MAX_EDGES:,}.")
    # SciPy stops at the first character that it does not expect, and would read 0,5 as 0.
    if stray := re.compile(r"[^.\deE\s](?<!\D[-+])").search(text, head.end()):
        line = text.count("\n", 0, stray.start()) + 1
        raise TopologyError(
            f"line {line} holds {stray[0]!r}, but needs plain, finite numbers such as -1234.5."
        )
    # It also passes over numbers at the end of a line.
    each = 1 if layout == "array" else 2 if field == "pattern" else 3
    if extra := re.compile(r"\n[ \t]*+" + r"\S++[ \t]++" * each + r"\S").search(text, head.end()):
        line = text.count("\n", 0, extra.end()) + 1
        raise TopologyError(
            f"line {line} has more numbers than the {each} that '{layout} {field}' calls for. "
            "Correct it, or the first line."
        )
    # SciPy would also cut 2.5 to 2 under "integer", and double a symmetric pair that is listed both ways.
    lists_edges = (layout, symmetry) == ("coordinate", "symmetric")
    banner = f"{layout} {field if field == 'pattern' else 'real'} {'general' if lists_edges else symmetry}"
    blank_lines = "\n" * text.count("\n", 0, head.start(4))
    content = f"%%MatrixMarket matrix {banner}{blank_lines}{text[head.start(4) :]}\n"
    try:
        matrix = mmread(io.BytesIO(content.encode()), spmatrix=False)
    except (ValueError, OverflowError) as error:
        raise TopologyError(f"{str(error).rstrip('.')}. Correct the file, or export it again.") from None
    labels, label_note = range(1, size + 1), f"Nodes are labelled 1 to {size}, as the file numbers them."
    if not lists_edges or options.weight is not ...:
        matrix = matrix + matrix.T if lists_edges else matrix  # only its pattern is used
        graph, notes = matrix_result(matrix, labels, options)
        return graph, [label_note, *notes]
    graph, notes = edges_result(
        matrix.row + 1,
        matrix.col + 1,
        matrix.data,
        options._replace(rows=None),  # rows and columns are alike
        is_arc=False,
        nodes=labels,
        merge_mirrored=True,
    )
    return graph, [label_note, weight_note(None if field == "pattern" else "column 3", options), *notes]
