"""The demo's simulated person."""

from trodden_runner.ports import Answer, Question, Unattended


class SimulatedResident(Unattended):
    """Knows where the town has put its permits, as a person who looked at the page would."""

    present = True

    def __init__(self, link: str) -> None:
        self._link = link
        self.asked: list[Question] = []

    async def decide(self, question: Question) -> Answer:
        self.asked.append(question)
        ways = (Answer("follow", index) for index, way in enumerate(question.ways) if self._link in way)
        return next(ways, Answer("stop"))
