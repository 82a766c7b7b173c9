"""The numbers that the tests of causes share, each with its reason.

A threshold that belongs to one signature stands beside that signature's test.
"""

# A cause's strength orders it among the others -----------------------------------

PROVEN = 0.98  # undoing it mends all that can be checked, so the search ends
SIGNATURE = 0.9  # its signature fits exactly
CONFIDENT = 0.8  # it fits, as little else does: enough to count as one of two faults
SHARED = 0.7  # below this, other causes leave the same signature
WORTH_NAMING = 0.4  # below this, `unexplained` is the better answer
MAX_CAUSES = 3

# What a cause must account for ---------------------------------------------------

NEARLY_ALL = 0.9  # of the mismatches: the rest may be chance, or the edge of a sample
COHESIVE = 0.4  # the chance of a wrong neighbour, in a region with a ReLU's holes
FEWEST_CONSTANT = 3  # one or two elements of an arbitrary value show no constant
# An error within so many limits may be the tail of a slight error of the whole.
SLIGHT = 3
# Float32 errors below this share of the values may be ill-conditioning: one rounding
# to float16, the least that a wrong type adds, errs twice as much.
FAINT = 1e-4
# An RMS error within so many times its limit may be one more correct 16-bit rounding.
MARGINAL = 1.2

# Two faults ----------------------------------------------------------------------

BAND_DENSITY = 0.35  # the wrong share of a faulty band: under half, for a ReLU
WIDEST_BAND = 0.6  # of its axis; beyond that, the rest is the smaller part
FEWEST_IN_A_FAULT = 8  # fewer elements show no pattern of their own
GROSS = 0.25  # the relative error that parts lost values from inexact ones
SPLITS_TRIED = 3  # each costs two more searches

# Samples, which bound time and memory --------------------------------------------

POSITIONS = 1 << 17  # enough for every index of an axis to be seen
VALUES = 1 << 15  # fits a slope to under 1% of the noise
RUN = 32  # neighbours that are sampled together, to be looked up together
REACH = 1 << 18  # how far a misplaced value is sought: more than a UB holds

# The hardware --------------------------------------------------------------------

COPY_BYTES = 32  # DataCopy moves whole blocks of this size
CACHE_LINE_BYTES = 64  # scalar writes go through a cache
REPEAT_BYTES = 256  # one repeat of a vector instruction; their count has 8 bits
K_GROUP = 16  # terms that the cube unit takes at a time
MX_BLOCK = 32  # elements that share one e8m0 scale
MAX_CORES = 64
USUAL_CORES = (8, 4, 2, 16, 20, 24, 32, 40, 48, 10, 12, 6, 3, 25, 30, 50)  # by use
