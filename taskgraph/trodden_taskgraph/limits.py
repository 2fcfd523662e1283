"""Sizes past which Trodden refuses. docs/limits.md lists them for users."""

FILE_BYTES = 20_000_000
STEPS = 1_000
VARIANTS_PER_STEP = 20
PARAMETERS = 500
VALUE_CHARACTERS = 100_000
QUERY_CHARACTERS = 2_000  # of an agent's search
PAGE_ELEMENTS = 200_000
LIST_PAGES = 50
READ_PAGES = 1_000
BLOCKS_DEEP = 5
CALLS_DEEP = 5
ROUNDS = 2_000  # iterations of all the loops of a run, including those of the tasks that it calls
ASSERT_SECONDS = 600
TESTS = 5_000  # of a suite
TRACE_BYTES = 100_000_000  # of one list of events in a Playwright trace
ROWS = 100_000
COLUMNS = 1_000
UNPACKED_BYTES = 300_000_000
REPLY_BYTES = 1_000_000  # a larger reply or socket message reaches the page, but is not read
SOCKET_REPLIES = 50  # incoming messages that are kept for each one that a page sends
SOCKET_REPLY_SECONDS = 60
REHEARSAL_TRIALS = 40  # loads of the page in one rehearsal
REHEARSED_STEPS = 60  # in one rehearsal
REHEARSALS = 12  # in one run
WRITES_PER_STEP = 50
WRITE_FIELDS = 2_000  # of one write in a contract
WRITE_DELAY_SECONDS = 60  # a write that comes later after an action is not the action's

# Between a runner and a hub.
BODY_BYTES = 10_000_000
SMALL_BODY_BYTES = 30_000  # of a request that carries no task, report, example or list of tasks
BODY_NESTING = 60
BODY_VALUES = 1_000_000
BODY_COLLECTIONS = 250_000  # objects and lists
BODY_KEYS = 2_000  # of one object
REPORTS_PER_BATCH = 500
REPAIRS_PER_REPORT = 200
REPAIRS_PER_BATCH = 2_000  # proposed or failed, in all of a request's reports
DESCRIPTION_CHARACTERS = 1_000
REMARK_CHARACTERS = 2_000
PAGE_ITEMS = 100
SIGNS = 200
EXAMPLES_PER_BATCH = 2_000
EXAMPLES_PER_ACCOUNT = 5_000  # on a hub, so that no one account decides its model
PARALLEL = 16  # rows at a time, each with a browser of its own
