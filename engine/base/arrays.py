"""Names for the array types."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import PlainSerializer, PlainValidator

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
Texts = NDArray[np.str_]

# Floats that a record can hold. JSON has no NaN, so that is written as null.
Numbers = Annotated[
    Floats,
    PlainValidator(lambda values: np.asarray(values, dtype=float)),
    PlainSerializer(lambda values: np.where(np.isnan(values), np.array(None), values).tolist()),
]
