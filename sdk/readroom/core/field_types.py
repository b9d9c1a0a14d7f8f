"""The bounds that msgspec holds the numbers in a file to. No bound admits NaN."""

import sys
from typing import Annotated

from msgspec import Meta

Finite = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
NonNegative = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Count = Annotated[int, Meta(ge=0, le=sys.maxsize)]
PositiveCount = Annotated[int, Meta(ge=1, le=sys.maxsize)]
