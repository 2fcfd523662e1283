"""How long Trodden waits for a page, in seconds. A browser is given one set, which all its windows use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Timeouts:
    # Reading a page
    page: float = 30  # for a page to load or to answer
    frame: float = 3  # a frame that will not answer, such as a lazy advert, is left out
    any_request: float = 2  # for a request that the step is not known to depend on
    unknown_request: float = 15  # before a read, or while teaching. One that takes longer is a long poll
    quiet: float = 0.25  # a page has settled when its controls have not changed for this long
    restless: float = 3  # some pages never settle
    busy: float = 15  # how long a page may say that it is loading

    # Finding a target
    before_exploring: float = 1.5  # for it to appear by itself, before menus are opened to look for it
    target: float = 5  # before it is given up, on a page that shows no sign of loading
    optional_target: float = 1
    script_target: float = 15  # for an imported script's locator to match
    optional_script_target: float = 2
    enabled: float = 3  # for a disabled button to be enabled
    rehearsal: float = 25  # for all the trials of one rehearsal, without a model's answers

    # Acting, and checking the result
    option: float = 4  # for a list to offer the wanted option
    request: float = 4  # for a page's script to send its request after the click
    debounce: float = 2  # while teaching, for a page to save a value by itself
    undo: float = 12  # while teaching, for a write that a page keeps back while it offers to undo it
    outcome: float = 5  # for the sign of success to appear on a settled page
    popup: float = 3  # for a taught tab or dialog to open
    rendering: float = 0.15  # a page has drawn a reply, or the rows of a scrolled list, when it is still for this long
    next_page: float = 1.5  # for a settled page to show the next rows of a table
