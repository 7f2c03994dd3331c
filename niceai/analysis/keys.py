"""The stable keys under which results hold their numbers. `niceai.report` has the words."""

from enum import StrEnum


class Diagnosed(StrEnum):
    """The ways to a reader's diagnosis."""

    FROM_GRADES = "from_grades"
    STATED = "stated"
    IN_PROCEDURE = "in_procedure"


class Arm(StrEnum):
    """What a reader saw in an assisted round: the AI's answer, or its explanation too."""

    PLAIN = "plain"
    EXPLAINED = "explained"
    BOTH = "both"


class Rule(StrEnum):
    """Where the cut-offs come from when a reader and the AI are compared."""

    TUNED = "tuned"
    FORMULA = "formula"


class Verdict(StrEnum):
    """Whether a clinical benchmark is reached, worst first."""

    NOT_MET = "not_met"
    TOO_FEW = "too_few"
    MET = "met"


class Covers(StrEnum):
    """The polyps that a benchmark was measured on."""

    ALL = "any_size"
    SMALL = "small"
    RECTOSIGMOID = "small_rectosigmoid"


class CaseLeftOut(StrEnum):
    """Why a case is in no figure of an evaluation."""

    BY_COORDINATOR = "by_coordinator"
    WHICH_POLYP = "which_polyp"
    BY_MEETING = "by_meeting"
    OTHER_LIGHT = "other_light"
    FITTED_ON = "fitted_on"
    UNSCORED = "unscored"
    STALE = "stale"
    FAILED = "failed"


class ReadLeftOut(StrEnum):
    """Why a read is in no figure of agreement. The first three are kinds of read."""

    REPEAT = "repeat"
    PRACTICE = "practice"
    ASSISTED = "assisted"
    EXCLUDED = "excluded"
    WHICH_POLYP = "read_before_which_polyp"
    OTHER_LIGHT = "read_in_other_light"
    NOT_BLIND = "not_blind"
    REVISED = "revised"
    CANNOT_ASSESS = "cannot_assess"
    BOX_ONLY = "box_only"
    NO_GRADES = "no_grades"


class Trait(StrEnum):
    """What lesions are described by, and split into subgroups by."""

    HISTOLOGY = "histology"
    SIZE = "size"
    LOCATION = "location"
    MORPHOLOGY = "morphology"
    LIGHT = "light"
    LIKENESS = "likeness"


PUBLISHED: dict[StrEnum, str] = {
    Diagnosed.FROM_GRADES: "from the grades",
    Diagnosed.STATED: "as stated",
    Arm.PLAIN: "AI alone",
    Arm.EXPLAINED: "AI with explanation",
    Arm.BOTH: "Both arms",
    Rule.TUNED: "both tuned on B",
    Rule.FORMULA: "both at 0.5",
    Verdict.NOT_MET: "not met",
    Verdict.TOO_FEW: "too few cases to tell",
    Covers.ALL: "all polyps",
    Covers.SMALL: "polyps of 5 mm or less",
    Covers.RECTOSIGMOID: "rectosigmoid polyps of 5 mm or less",
    CaseLeftOut.BY_COORDINATOR: "excluded by a coordinator",
    CaseLeftOut.WHICH_POLYP: "one of several polyps in its frame, and nobody has said which",
    CaseLeftOut.BY_MEETING: "excluded at adjudication",
    CaseLeftOut.FITTED_ON: "the model was fitted on the case, or on its patient, lesion or image",
    CaseLeftOut.UNSCORED: "not scored yet",
    CaseLeftOut.STALE: "stale, as the box or the image changed after scoring",
    CaseLeftOut.FAILED: "could not be scored",
    ReadLeftOut.REPEAT: "repeat reads",
    ReadLeftOut.PRACTICE: "practice reads",
    ReadLeftOut.ASSISTED: "assisted reads",
    ReadLeftOut.EXCLUDED: "reads of cases that a coordinator excluded",
    ReadLeftOut.NOT_BLIND: "reads that were not blind",
    ReadLeftOut.REVISED: "earlier revisions",
    ReadLeftOut.CANNOT_ASSESS: "reads marked cannot assess",
    ReadLeftOut.BOX_ONLY: "reads with a box only",
    **{trait: trait.capitalize() for trait in Trait},
    Trait.LIKENESS: "Training data",
}
"""How JSON and exports spell these keys. Programs rely on it, so never reword an entry."""
