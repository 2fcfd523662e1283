// Runs after the page's own scripts. SEED is set just before it.
window.addEventListener("load", () => {
  core.EPISODE_MAX_TIME = 3600 * 1000;
  core.countdownTimer = () => {}; // a ticking clock would make each prompt differ
  const end = core.endEpisode;
  core.endEpisode = (reward, ...rest) => {
    // As an image, so that it is not taken for something that the step sent.
    if (core.EP_TIMER !== null) new Image().src = `/reward?${reward}`;
    end(reward, ...rest);
  };
  Math.seedrandom(SEED);
  core.startEpisodeReal();
});
