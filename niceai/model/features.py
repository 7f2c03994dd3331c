"""The names of the interpretable features, in the order in which they are stored."""

_FAMILIES = {
    "firstorder": (
        "10Percentile 90Percentile Energy Entropy InterquartileRange Kurtosis Maximum "
        "MeanAbsoluteDeviation Mean Median Minimum Range RobustMeanAbsoluteDeviation "
        "RootMeanSquared Skewness TotalEnergy Uniformity Variance"
    ),
    "glcm": (
        "Autocorrelation ClusterProminence ClusterShade ClusterTendency Contrast Correlation "
        "DifferenceAverage DifferenceEntropy DifferenceVariance Id Idm Idmn Idn Imc1 Imc2 "
        "InverseVariance JointAverage JointEnergy JointEntropy MCC MaximumProbability SumAverage "
        "SumEntropy SumSquares"
    ),
    "glrlm": (
        "GrayLevelNonUniformity GrayLevelNonUniformityNormalized GrayLevelVariance "
        "HighGrayLevelRunEmphasis LongRunEmphasis LongRunHighGrayLevelEmphasis "
        "LongRunLowGrayLevelEmphasis LowGrayLevelRunEmphasis RunEntropy RunLengthNonUniformity "
        "RunLengthNonUniformityNormalized RunPercentage RunVariance ShortRunEmphasis "
        "ShortRunHighGrayLevelEmphasis ShortRunLowGrayLevelEmphasis"
    ),
    "glszm": (
        "GrayLevelNonUniformity GrayLevelNonUniformityNormalized GrayLevelVariance "
        "HighGrayLevelZoneEmphasis LargeAreaEmphasis LargeAreaHighGrayLevelEmphasis "
        "LargeAreaLowGrayLevelEmphasis LowGrayLevelZoneEmphasis SizeZoneNonUniformity "
        "SizeZoneNonUniformityNormalized SmallAreaEmphasis SmallAreaHighGrayLevelEmphasis "
        "SmallAreaLowGrayLevelEmphasis ZoneEntropy ZonePercentage ZoneVariance"
    ),
    "gldm": (
        "DependenceEntropy DependenceNonUniformity DependenceNonUniformityNormalized "
        "DependenceVariance GrayLevelNonUniformity GrayLevelVariance HighGrayLevelEmphasis "
        "LargeDependenceEmphasis LargeDependenceHighGrayLevelEmphasis "
        "LargeDependenceLowGrayLevelEmphasis LowGrayLevelEmphasis SmallDependenceEmphasis "
        "SmallDependenceHighGrayLevelEmphasis SmallDependenceLowGrayLevelEmphasis"
    ),
    "ngtdm": ("Busyness Coarseness Complexity Contrast Strength"),
}
RADIOMICS_FAMILIES = {family: tuple(names.split()) for family, names in _FAMILIES.items()}

RADIOMICS = tuple(
    f"{family}_{name}" for family, names in RADIOMICS_FAMILIES.items() for name in names
)
"""pyradiomics' 93, on the grey crop inside the mask."""

COLOUR_CHANNELS = ("red", "green", "blue", "hue", "saturation", "value")
COLOUR = (
    *(
        f"colour_{channel}_{moment}"
        for channel in COLOUR_CHANNELS
        for moment in ("mean", "spread", "skewness")
    ),
    "colour_background_cosine",
    "colour_background_distance",
)
"""Inside the mask. The last two are the published measures of brownness."""

DETAIL_CHANNELS = ("green", "redgreen")
DETAIL_SCALES = (1, 2, 4, 8)
DETAIL = tuple(
    f"detail_{channel}_{scale}px_{measure}"
    for channel in DETAIL_CHANNELS
    for scale in DETAIL_SCALES
    for measure in ("strength", "skewness", "centre")
)
"""Laplacian-of-Gaussian responses over the whole box. Only the default recipe uses them."""

INTERPRETABLE = RADIOMICS + COLOUR + DETAIL
