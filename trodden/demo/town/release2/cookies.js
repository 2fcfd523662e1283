// Covers the page until the visitor has made a choice, which is then remembered.
const banner = document.getElementById("cookies");
banner.addEventListener("submit", (event) => {
  document.cookie = `town_cookies=${event.submitter.value}; Path=/; SameSite=Lax`;
});
if (!document.cookie.includes("town_cookies=")) banner.showModal();
