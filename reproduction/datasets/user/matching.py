"""Finding columns: those that the user's options name, and those that a model was fitted on."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from reproduction.datasets.user.schema import Request, Schema, fold
from reproduction.datasets.user.wording import Note, counted, listed, shown
from reproduction.errors import UserError

#: What a file without names may lack, from nothing to everything but the features.
OMISSIONS = ((), ("target",), ("target", "groups"), ("target", "groups", "id", "skipped"))


def _finder(names: Sequence[str]) -> Callable[[str], int | None]:
    """Finds a name's position. Letter case and spacing count only where they tell two names apart."""
    exact, counts = {name: at for at, name in enumerate(names)}, Counter(map(fold, names))
    alike = {fold(name): at for name, at in exact.items() if counts[fold(name)] == 1}
    return lambda name: exact.get(name.strip(), alike.get(fold(name)))


def position_of(name: str, names: Sequence[str]) -> int | None:
    return _finder(names)(name)


def requested(path: object, names: Sequence[str], request: Request) -> dict[int, str]:
    """The role of each column that an option names. The names of a file without a header are empty."""
    find = _finder([name or str(number) for number, name in enumerate(names, 1)])
    wishes = [(name, "skipped") for name in request.ignore]
    roles: dict[int, str] = {}
    for wish, role in (*wishes, (request.groups, "groups"), (request.target, "target")):
        if wish is None:
            continue
        if (at := find(wish)) is None:
            offer = (
                f"Its columns are {listed([shown(name) for name in names], 40)}."
                if any(names)
                else f"Its columns have no names: give a number from 1 to {len(names)}."
            )
            nor = ", and no file has that name" * (role == "groups" and "." in wish)
            raise UserError(f"{path} has no column {shown(wish)}{nor}. {offer}")
        if roles.setdefault(at, role) != role:
            raise UserError(f"Column {shown(wish)} of {path} can be only one of target, groups and ignored.")
    return roles


def by_name(path: object, schema: Schema, names: Sequence[str]) -> dict[int, int]:
    """For each of the schema's columns that the file has, its position there."""
    theirs, ours = _finder(names), _finder([column.name for column in schema.columns])
    places = {at: theirs(column.name) for at, column in enumerate(schema.columns)}
    # Asking both ways keeps a lone t from standing in for T too.
    found = {at: there for at, there in places.items() if there is not None and ours(names[there]) == at}
    if missing := [shown(schema.columns[at].name) for at in schema.used if at not in found]:
        raise UserError(
            f"{path} lacks {counted(len(missing), 'column')} that the model needs: {listed(missing)}. "
            f"It has {listed([shown(name) for name in names])}."
        )
    return found


def without(schema: Schema, roles: Sequence[str] = OMISSIONS[-1]) -> list[int]:
    """The positions of the columns that have none of these roles: by default, the data's features."""
    return [at for at, column in enumerate(schema.columns) if column.role not in roles]


def by_position(path: object, schema: Schema, counts: Iterable[int], note: Note) -> dict[int, int]:
    """As ``by_name``, for a file that has one of ``counts`` columns: trailing separators leave that open."""
    forms = {len(form): form for form in (without(schema, roles) for roles in OMISSIONS)}
    counts = sorted(counts)
    fitting = [{at: there for there, at in enumerate(forms[count])} for count in counts if count in forms]
    if not fitting:
        raise UserError(
            f"{path} has {counted(counts[0], 'column')}, but the model needs "
            f"{' or '.join(f'{count:,}' for count in sorted(forms))}. "
            "They are matched by position, as this file or the training file has no column names."
        )
    if any(found[at] != fitting[0][at] for found in fitting for at in schema.used):
        raise UserError(
            f"The rows of {path} end in a separator, so it is unclear which columns they hold. "
            "Remove it, or write NA for an empty last cell."
        )
    if schema.named:
        note(f"{path} has no column names, so its columns are taken in the training file's order.")
    return fitting[-1]
