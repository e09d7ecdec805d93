"""The rows of the control table, which has a column for each lane and is how kernels talk to each other.

A single run fills all the columns alike. The layers' clocks and the model's constants
follow those named here.
"""

# Given with each run.
T_END, DT, RTOL, ATOL = range(4)  # under error control, DT is the longest step allowed
FIRST_SAMPLE, SPACING, SAMPLES = range(4, 7)
LIMIT = 7  # the run pauses once it has recorded this many samples
OFFSET = 8  # how many samples were recorded before the first that its buffer holds

# How far the run has come.
RUN, STATUS, T, RECORDED, NEXT_SAMPLE = range(9, 14)
ANCHOR = 14  # the last switch, or 0
BARRIER = 15  # the next switch or the end, which no step crosses

# The step being tried.
H, T_NEXT, STAGE_TIME, ERROR, ACCEPT = range(16, 21)

# The step-size controller.
PROPOSAL, LAST_LOG_ERROR, GROWTH_CAP = range(21, 24)
ATTEMPTS, MARK = range(24, 26)  # free steps tried since the time MARK

SKEWED = 26  # steps tried since the perturbations were last made orthonormal
NOISE_KEY, LONGEST_DELAY = range(27, 29)  # given with each run
LEAST_SCALE = 29  # of any variable, and 0 in a new run
SUSPECT = 30  # whether rounding may be what limits this step
SINGLY_UNTIL = 31  # the end of a time block that blew up, before which no other is tried

# The next switch of a condition on the time. The equations see no time before AFTER or beyond BEFORE.
TIME_SWITCH, AFTER, BEFORE = range(32, 35)
INSIDE = 35  # whether the sample that is being recorded lies within the step
FADING = 36  # how much still counts of the roundings that the last SUSPECT step found

ROWS = 37

# The clock of a layer that switches or has a delay, counted from its first row.
TAU, SKIP_SCALE, P_DIGITS, RATE_ON, RATE_OFF, DELAY, KEY = range(7)
INTERVAL = 7  # negative in a new run
CHANGED, STREAM, LAST, NEXT = range(8, 12)
CLOCK_ROWS = 12

# Values of STATUS. A lane whose status is above RUNNING takes the next run.
IDLE, RUNNING, VACANT, FINISHED, STOPPED, NOT_FINITE, STALLED, CRAWLING = map(float, range(8))

# Times that differ by less than this fraction are one instant: 3 * 0.1 and 0.3.
SAME_TIME = 2e-15
