"""GeoJSON: the properties of its features as a table, and their shapes through GeoPandas."""

import json
import re
import unicodedata
from typing import Any

from submod.errors import InputError
from submod.io.cells import Cells


def geopandas() -> Any:
    """The library, which is an extra."""
    try:
        import geopandas
    except ImportError:
        raise InputError("GeoJSON needs GeoPandas: pip install 'submod-dpm[geo]'") from None
    return geopandas


def is_geojson(content: bytes) -> bool:
    """Whether a file is a JSON object that holds features."""
    return bool(re.match(rb"(\xef\xbb\xbf)?\s*\{", content)) and b'"Feature' in content


def parse_geojson(content: bytes) -> tuple[Cells, Any]:
    """The properties, and a GeoSeries in longitude and latitude unless the file names a CRS."""
    library = geopandas()
    from shapely.errors import ShapelyError
    from shapely.geometry import shape

    damage = ValueError, LookupError, TypeError, AttributeError, RuntimeError, ShapelyError
    try:
        document = json.loads(content)
        features = document.get("features", [document])
        rows = [dict(each.get("properties") or {}) for each in features]
        shapes = [shape(each["geometry"]) if each["geometry"] else None for each in features]
        crs = document["crs"]["properties"]["name"] if document.get("crs") else "EPSG:4326"
        shapes = library.GeoSeries(shapes, crs=crs)
    except damage as error:
        raise InputError(f"is not valid GeoJSON: {error!r}") from error
    if not rows:
        raise InputError("has no features")
    names = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [_text(row.get(name)) for row in rows] for name in names}
    if "id" not in columns:
        columns["id"] = [_text(each.get("id", at + 1)) for at, each in enumerate(features)]
    return Cells.of_lists(columns, lambda row: f"feature {row + 1}", "property"), shapes


def _text(value: Any) -> str:
    """Some tools write every number with a point, and 7.0 is then the id 7."""
    value = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if value is None else unicodedata.normalize("NFC", str(value).strip())
