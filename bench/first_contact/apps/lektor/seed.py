"""Writes a Lektor project into the working folder: a company's site with a section of news."""

from pathlib import Path

NEWS = [
    ("new-warehouse", "New warehouse opens", "2026-02-09", "Ada Sample"),
    ("spring-prices", "Spring price list", "2026-03-16", "Bo Sample"),
    ("trade-fair", "Trade fair in May", "2026-04-20", "Ada Sample"),
    ("summer-hours", "Summer opening hours", "2026-06-01", "Cy Sample"),
    ("phone-outage", "Phone lines are down", "2026-07-13", "Bo Sample"),
]
TITLE = "[fields.title]\nlabel = Title\ntype = string\n"
BODY = "[fields.body]\nlabel = Body\ntype = markdown\n"
FILES = {
    "site.lektorproject": "[project]\nname = Sample Supplies\n",
    "models/page.ini": f"[model]\nname = Page\nlabel = {{{{ this.title }}}}\n{TITLE}{BODY}",
    "models/news.ini": (
        "[model]\nname = News\nlabel = {{ this.title }}\nhidden = yes\n"
        f"[children]\nmodel = article\norder_by = pub_date\n{TITLE}"
    ),
    "models/article.ini": (
        f"[model]\nname = Article\nlabel = {{{{ this.title }}}}\nhidden = yes\n{TITLE}"
        "[fields.author]\nlabel = Author\ntype = string\nwidth = 1/2\n"
        f"[fields.pub_date]\nlabel = Publication date\ntype = date\nwidth = 1/2\n{BODY}"
    ),
    "templates/page.html": "<h1>{{ this.title }}</h1>{{ this.body }}",
    "templates/article.html": "<h1>{{ this.title }}</h1><p>{{ this.author }}, {{ this.pub_date }}</p>{{ this.body }}",
    "templates/news.html": (
        "<h1>{{ this.title }}</h1>"
        '{% for one in this.children %}<p><a href="{{ one|url }}">{{ one.title }}</a></p>{% endfor %}'
    ),
    "content/contents.lr": "title: Welcome\n---\nbody: We sell office supplies.\n",
    "content/contact/contents.lr": "title: Contact\n---\nbody: Write to office@example.com.\n",
    "content/news/contents.lr": "_model: news\n---\ntitle: News\n",
}
for slug, title, day, author in NEWS:
    FILES[f"content/news/{slug}/contents.lr"] = (
        f"title: {title}\n---\nauthor: {author}\n---\npub_date: {day}\n---\nbody: Ask at the front desk.\n"
    )

for name, text in FILES.items():
    file = Path("site", name)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, encoding="utf-8")
