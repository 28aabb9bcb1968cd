"""The ops that a stored graph may hold. None keeps state, loops, or reaches beyond its inputs."""

from typing import Optional

import tensorflow.compat.v1 as tf

from resnet_core.networks import wiring

ARITHMETIC = frozenset(
    """
    Mean Sum Prod Max Min All Any EuclideanNorm
    Placeholder PlaceholderWithDefault Const Identity IdentityN StopGradient PreventGradient NoOp
    Snapshot Switch RefSwitch Merge Assert CheckNumerics EnsureShape
    Conv2D Conv3D Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNative Dilation2D
    MatMul BatchMatMul BatchMatMulV2 Einsum BiasAdd L2Loss
    MaxPool MaxPoolV2 MaxPool3D MaxPoolWithArgmax AvgPool AvgPool3D ExtractImagePatches LRN
    FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3
    Relu Relu6 LeakyRelu Elu Selu Softplus Softsign Sigmoid Tanh Softmax LogSoftmax
    Add AddV2 AddN Sub Mul MulNoNan Div RealDiv DivNoNan FloorDiv FloorMod TruncateDiv Neg Abs Sign
    Square SquaredDifference Sqrt Rsqrt Pow Exp Expm1 Log Log1p Reciprocal Inv Erf Erfc Xlogy Xdivy
    Sin Cos Tan Sinh Cosh Asin Acos Atan Atan2 Asinh Acosh Atanh Floor Ceil Round Rint
    Maximum Minimum ClipByValue Cumsum Cumprod ArgMax ArgMin TopKV2
    Equal NotEqual Less LessEqual Greater GreaterEqual LogicalAnd LogicalOr LogicalNot
    IsNan IsInf IsFinite Select SelectV2 Cast
    Shape ShapeN Size Rank Reshape Squeeze ExpandDims Transpose InvertPermutation ReverseV2 Roll
    Concat ConcatV2 Split SplitV Pack Unpack Slice StridedSlice Gather GatherV2 GatherNd ListDiff
    Pad PadV2 MirrorPad Tile BroadcastTo Fill ZerosLike OnesLike OneHot Range LinSpace
    SpaceToBatchND BatchToSpaceND SpaceToDepth DepthToSpace
    MatrixBandPart MatrixDiag MatrixDiagV2 MatrixDiagPart MatrixDiagPartV2
    ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea RGBToHSV HSVToRGB
    FakeQuantWithMinMaxArgs FakeQuantWithMinMaxVars
    """.split()  # noqa: SIM905
)
STATE = frozenset((*wiring.VARIABLES, "ReadVariableOp"))
# What `summary` may meet on the way to the logits of a training graph, which it only looks at.
TRAINING = (
    ARITHMETIC
    | STATE
    | frozenset(
        """
    RandomUniform RandomUniformInt RandomStandardNormal TruncatedNormal RandomShuffle Multinomial
    Assign AssignAdd AssignSub AssignVariableOp AssignAddVariableOp AssignSubVariableOp
    """.split()  # noqa: SIM905
    )
)


REMEDY = "Take `is_training` as an argument of `inference`, and"


def fault_of(op: tf.Operation, images: str) -> Optional[str]:
    """Why this op, built for evaluation, can't be part of a stored model."""
    if wiring.is_random(op):
        return f"is random, so answers would not repeat. {REMEDY} add noise only if it is true"
    if op.type.startswith("Assign"):
        return f"changes a variable at every answer. {REMEDY} pass it on"
    if op.type == "Placeholder" and op.name != images:
        return f"is a placeholder that nothing feeds. {REMEDY} use plain Python values"
    if op.type in wiring.VARIABLES and op.name not in wiring.saved_variables(op.graph):
        return "is a local variable, which no checkpoint holds. Make it with `tf.get_variable`"
    if op.type not in ARITHMETIC | STATE:
        return "is not among the plain arithmetic that a stored model may hold"
    return None
