"""Cases for the kernels that locate and inspect parts."""

from tests.kernels.override import Override

OVERRIDES = {
    "locate": Override(
        params={"min_angle": -10, "max_angle": 10},
        inputs={"template": lambda usual: usual[:9, :12]},
    ),
}
