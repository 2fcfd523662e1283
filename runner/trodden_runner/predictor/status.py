"""The status of a home's predictor, as both the terminal and the dashboard show it."""

from dataclasses import dataclass

from trodden_runner.predictor import choice, model, styles
from trodden_taskgraph.api.predictor import Quality
from trodden_taskgraph.store.home import Home

SOURCES = {
    "first-day": "the cautious default, whose weights are set by reasoning",
    "damaged": "the cautious default, since predictor.json is damaged. `trodden predictor reset` removes it",
    "own": "trained on your examples",
    "hub": "a hub's, by whose word these figures are",
}


@dataclass(frozen=True)
class PredictorStatus:
    examples: int
    needed: int
    sites: int
    source: str
    quality: Quality | None
    user_style: styles.UserStyle

    def data(self) -> dict[str, object]:
        habits = self.user_style.habits
        return {
            **{name: getattr(self, name) for name in ("examples", "needed", "sites", "source")},
            "quality": self.quality and self.quality.data(),
            "style": self.user_style.style,
            "habits": habits and habits._asdict(),
        }

    def lines(self) -> dict[str, str]:
        quality, habits, style = self.quality, self.user_style.habits, self.user_style.style
        sites = f"{self.sites:,} site{'s' * (self.sites != 1)}"
        steps = f"{self.examples:,} step{'s' * (self.examples != 1)}"
        lines = {
            "Examples": f"{steps} on {sites}; {self.needed:,} needed a person",
            "Model": SOURCES[self.source],
        }
        if (kind := choice.chosen()) != "default":
            lines["Model"] += f". TRODDEN_PREDICTOR puts the {kind} model before it, if that has been trained"
        if quality:
            lines["Quality"] = (
                f"it caught {quality.recall:.0%} of the steps that needed a person, and asked at {quality.asked:.0%} "
                f"of all (AUC {quality.auc:.2f}; {quality.examples:,} steps, held out by {quality.held_out_by})"
            )
        lines["Style"] = (
            f"{style}, {'as you set it' if self.user_style.chosen else 'by your habits'}. {styles.MEANINGS[style]}"
            if style
            else f"not known until you have answered in {styles.FEWEST_EPISODES} teachings or runs"
        )
        if habits and habits.frequency:
            lines["Habits"] = (
                f"you step in at {habits.frequency:.0%} of the steps, {habits.position:.0%} of the way through on "
                f"average, do {habits.intensity:.0%} of the work, and hand back {habits.hand_back:.0%} of the time"
            )
        return lines


def status_of(home: Home) -> PredictorStatus:
    stored = model.load(home).stored
    lacking = "damaged" if model.path_in(home).exists() else "first-day"
    source, quality = (stored.source, stored.quality) if stored else (lacking, None)
    return PredictorStatus(*home.experience.counts(), source, quality, styles.load_style(home))
