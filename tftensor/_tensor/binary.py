"""Element-wise methods of two operands, and their in-place twins."""

from .base import TensorBase
from .dispatch import binary, binary_in_place


class BinaryMethods(TensorBase):
    __slots__ = ()

    mul = multiply = binary("mul", "x * other.")
    mul_ = multiply_ = binary_in_place("mul")
    div = divide = true_divide = binary("div", "x / other. Integers give float32.")
    div_ = divide_ = true_divide_ = binary_in_place("div")
    floor_divide = binary(
        "floor_divide", "x // other, rounded down. An integer divisor of 0 gives 0."
    )
    floor_divide_ = binary_in_place("floor_divide")
    remainder = binary(
        "remainder", "x % other, with the sign of other. An integer divisor of 0 gives 0."
    )
    remainder_ = binary_in_place("remainder")
    maximum = binary("maximum", "The larger of the two. NaN propagates.")
    maximum_ = binary_in_place("maximum")
    minimum = binary("minimum", "The smaller of the two. NaN propagates.")
    minimum_ = binary_in_place("minimum")
    atan2 = arctan2 = binary("atan2", "The angle of the point (other, x), in radians.")
    atan2_ = arctan2_ = binary_in_place("atan2")
    hypot = binary("hypot", "sqrt(x**2 + other**2), without overflow.")
    hypot_ = binary_in_place("hypot")
    logaddexp = binary("logaddexp", "log(exp(x) + exp(other)), without overflow.")
    logaddexp_ = binary_in_place("logaddexp")
    copysign = binary("copysign", "The magnitude of x with the sign of other.")
    copysign_ = binary_in_place("copysign")
    nextafter = binary("nextafter", "The next float after x in the direction of other.")
    nextafter_ = binary_in_place("nextafter")
    eq = binary("eq", "x == other.")
    eq_ = binary_in_place("eq")
    ne = not_equal = binary("ne", "x != other.")
    ne_ = not_equal_ = binary_in_place("ne")
    lt = less = binary("lt", "x < other.")
    lt_ = less_ = binary_in_place("lt")
    le = less_equal = binary("le", "x <= other.")
    le_ = less_equal_ = binary_in_place("le")
    gt = greater = binary("gt", "x > other.")
    gt_ = greater_ = binary_in_place("gt")
    ge = greater_equal = binary("ge", "x >= other.")
    ge_ = greater_equal_ = binary_in_place("ge")
    logical_and = binary("logical_and", "Whether both are other than zero.")
    logical_and_ = binary_in_place("logical_and")
    logical_or = binary("logical_or", "Whether either is other than zero.")
    logical_or_ = binary_in_place("logical_or")
    logical_xor = binary("logical_xor", "Whether exactly one is other than zero.")
    logical_xor_ = binary_in_place("logical_xor")
    bitwise_and = binary("bitwise_and", "x & other.")
    bitwise_and_ = binary_in_place("bitwise_and")
    bitwise_or = binary("bitwise_or", "x | other.")
    bitwise_or_ = binary_in_place("bitwise_or")
    bitwise_xor = binary("bitwise_xor", "x ^ other.")
    bitwise_xor_ = binary_in_place("bitwise_xor")
    bitwise_left_shift = binary("bitwise_left_shift", "x << other.")
    bitwise_left_shift_ = binary_in_place("bitwise_left_shift")
    bitwise_right_shift = binary("bitwise_right_shift", "x >> other, keeping the sign.")
    bitwise_right_shift_ = binary_in_place("bitwise_right_shift")
