"""Names for Arrow arrays of any element type, for annotations.

The stubs make these classes generic, but subscripting them fails at run time.
"""

from typing import TYPE_CHECKING, Any, TypeAlias

import pyarrow as pa

if TYPE_CHECKING:
    Array: TypeAlias = pa.Array[Any]
    ChunkedArray: TypeAlias = pa.ChunkedArray[Any]
else:
    Array, ChunkedArray = pa.Array, pa.ChunkedArray
