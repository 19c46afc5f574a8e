"""A partitioned Parquet folder as one Arrow dataset, with the columns that were written.

Partitioning moves a column into the folders' names, which keep neither its type nor its place.
"""

import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pytest_fairgate.errors import FairgateError

_NULL = "__HIVE_DEFAULT_PARTITION__"
# Arrow's name for each type, by how its values are spelt. "007" is a code, not a number.
_SPELLINGS = {
    "int64": r"-?(0|[1-9]\d{0,17})",
    "double": r"-?(0|[1-9]\d{0,17})(\.\d+)?([eE][+-]?\d+)?",
    "bool": r"(?i)true|false",
    "date32": r"\d{4}-\d\d-\d\d",
}


def open_partitions(folder: Path) -> Any:
    """The `pyarrow.dataset.Dataset` of every Parquet file under `folder`."""
    import pyarrow
    from pyarrow import dataset

    if (folder / "_delta_log").exists():
        raise FairgateError(
            f"{folder} is a Delta table, whose files include deleted and replaced rows. Read it "
            "with a Delta library, and give the table that it returns."
        )
    folder = folder.resolve()
    files = dataset.dataset(folder, format="parquet")
    if not files.files:
        raise FairgateError(f"The folder {folder} holds no Parquet files. Check the path.")
    schemas = [fragment.physical_schema for fragment in files.get_fragments()]
    inside = pyarrow.unify_schemas(schemas, promote_options="permissive")
    _require_one_spelling(folder, schemas)
    written = {one["field_name"]: one for one in (inside.pandas_metadata or {}).get("columns", [])}
    keys = [
        inside.field(name)
        if name in inside.names
        else pyarrow.field(name, pyarrow.type_for_alias(_type(values, written.get(name, {}))))
        for name, values in _values_in_names(folder, files.files).items()
    ]
    fields = {field.name: field for field in (*inside, *keys)}
    ordered = [fields[name] for name in dict.fromkeys([*written, *fields]) if name in fields]
    # A folder's name holds a category's value, not its number.
    plain = [key.with_type(getattr(key.type, "value_type", key.type)) for key in keys]
    return dataset.dataset(
        folder,
        schema=pyarrow.schema(ordered, inside.metadata),
        format="parquet",
        partitioning=dataset.partitioning(pyarrow.schema(plain), flavor="hive"),
    )


def _require_one_spelling(folder: Path, schemas: list[Any]) -> None:
    """Arrow takes `sex` and `Sex` for two columns, each empty in the other one's files."""
    first_seen: dict[str, str] = {}
    for names in dict.fromkeys(tuple(schema.names) for schema in schemas):
        for name in names:
            if (other := first_seen.setdefault(name.strip().casefold(), name)) not in names:
                raise FairgateError(
                    f"Some files in {folder} have the column {other!r} and others {name!r}. "
                    "Give it one name in all of them."
                )


def _values_in_names(folder: Path, files: list[str]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for file in files:
        for part in Path(file).relative_to(folder).parent.parts:
            name, equals, value = part.partition("=")
            if equals:
                values.setdefault(unquote(name), set()).update({unquote(value)} - {_NULL})
    return values


def _type(values: set[str], written: dict[str, Any]) -> str:
    """The type that pandas noted when it wrote the column, or else the one its values show."""
    noted = written.get("pandas_type", "")
    if re.fullmatch(r"bool|u?int\d+|float(32|64)", noted):
        return str(noted)
    if noted in ("unicode", "object"):
        return "string"
    if noted == "datetime":
        return str(written["numpy_type"]).replace("datetime64", "timestamp")
    fitting = (
        alias
        for alias, spelling in _SPELLINGS.items()
        if all(re.fullmatch(spelling, value) for value in values)
    )
    return next(fitting, "string")
