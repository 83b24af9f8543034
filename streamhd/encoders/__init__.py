"""Numbers to hypervectors."""

from streamhd.encoders.lags import LAGS, LagRing
from streamhd.encoders.linear import LinearMap
from streamhd.encoders.scatter import ScatterCode
from streamhd.encoders.swarp import RecursiveSWarp, SWarp
from streamhd.encoders.warp import Warp

__all__ = ["LAGS", "LagRing", "LinearMap", "RecursiveSWarp", "SWarp", "ScatterCode", "Warp"]
