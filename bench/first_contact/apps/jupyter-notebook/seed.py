"""Writes a small office's shared files into a new folder."""

import sys
from pathlib import Path

FILES = {
    "agenda.txt": "Team meeting\nBudget review\nHoliday plan\n",
    "budget-draft.csv": "item,amount\nRent,1200\nTravel,340\n",
    "contacts.csv": "name,room\nAda Example,12\nBo Sample,14\n",
    "old-prices.csv": "item,price\nPaper,4\nToner,55\n",
    "prices.csv": "item,price\nPaper,5\nToner,59\n",
    "reports/sales-north.csv": "quarter,total\n1,410\n2,385\n",
    "reports/sales-south.csv": "quarter,total\n1,290\n2,330\n",
    "reports/sales-west.csv": "quarter,total\n1,150\n2,175\n",
    "templates/sales-blank.csv": "quarter,total\n",
}

for name, text in FILES.items():
    path = Path(sys.argv[1], name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
