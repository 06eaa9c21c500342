"""What each array is. `h` and `w` are its height and width."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

BgrImage: TypeAlias = NDArray[np.uint8]  # (h, w, 3)
GreyImage: TypeAlias = NDArray[np.uint8]  # (h, w)
LabImage: TypeAlias = NDArray[np.float32]  # (3, h, w): L from 0 to 100, a and b
Plane: TypeAlias = NDArray[Any]  # (h, w) uint8 or uint16: the Y, U or V of a frame
Raster: TypeAlias = NDArray[Any]  # (h, w, ...) of any type: any of the others here

Map: TypeAlias = NDArray[np.float32]  # (h, w): one number for each cell
Mask: TypeAlias = NDArray[np.bool_]  # (h, w)
Labels: TypeAlias = NDArray[np.int32]  # (h, w): the region, object or bin of each cell
Flow: TypeAlias = NDArray[np.float32]  # (h, w, 2): a step across and down, in cells
Positions: TypeAlias = NDArray[np.float32]  # (h, w, 2): an x and a y, in cells
QpMap: TypeAlias = NDArray[np.int8]  # (rows, columns): an offset for each block

FractionalBox: TypeAlias = NDArray[np.float64]  # (4,): left, top, right, bottom, each 0 to 1

# Kernels' own numbers. Single precision doubles their speed; an unsigned index needs no check.
Single: TypeAlias = np.float32 | float
Index: TypeAlias = np.uint32 | int

# Tables, with a row for each region, box or bin, and kernels' scratch space.
Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
