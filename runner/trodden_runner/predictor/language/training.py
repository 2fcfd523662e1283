"""Fine-tunes a chat model with LoRA, and saves it merged, as safetensors that any server loads."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import peft
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from trodden_runner.predictor.exporting import ASK, GO_ON, as_chat, question_of
from trodden_runner.predictor.language.running import OVERSAMPLING, risk_of
from trodden_runner.predictor.training import Track
from trodden_taskgraph.store.library.experience import Example

BASE = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISIONS = {BASE: "12fd25f77366fa6b3b4b768ec3050bf629380bac"}
LAYERS = 10  # only the top layers are tuned, so no gradient passes through the rest, which is slow on a CPU
RANK = 16
BATCH = 4
MOST_STEPS = 200
RATE = 1e-3


class _Chat:
    def __init__(self, base: str) -> None:
        revision = REVISIONS.get(base, "main")
        self.tokenizer: Any = AutoTokenizer.from_pretrained(base, revision=revision)
        model: Any = AutoModelForCausalLM.from_pretrained(base, revision=revision, dtype=torch.float32)
        top = list(range(model.config.num_hidden_layers))[-LAYERS:]
        parts = [f"{part}_proj" for part in ("q", "k", "v", "o", "gate", "up", "down")]
        lora = peft.LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules=parts, layers_to_transform=top)
        self.model: Any = peft.get_peft_model(model, lora)
        self._ask, self._go_on = (self._ids(answer + self.tokenizer.eos_token) for answer in (ASK, GO_ON))
        self._fork = next(n for n, (one, other) in enumerate(zip(self._ask, self._go_on, strict=False)) if one != other)

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    def _logits(self, example: Example, said: list[int]) -> Any:
        """Returns the logits for each token of `said`, and for the token after it."""
        turns = as_chat(example)["messages"][:-1]
        asked = self._ids(self.tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True))
        return self.model(torch.tensor([asked + said]), logits_to_keep=len(said) + 1, use_cache=False).logits[0]

    def loss(self, example: Example) -> Any:
        answer = self._ask if example.needed else self._go_on
        logits = self._logits(example, answer[:-1])
        return torch.nn.functional.cross_entropy(logits, torch.tensor(answer), reduction="sum")

    @torch.no_grad()
    def risk(self, example: Example) -> float:
        logits = self._logits(example, self._ask[: self._fork])[-1]
        return risk_of(float(torch.sigmoid(logits[self._ask[self._fork]] - logits[self._go_on[self._fork]])))


def train(
    examples: Sequence[Example], held_out: Sequence[Example], folder: Path, base: str, track: Track
) -> list[float]:
    """Writes the model into `folder`, and returns its risks for the held-out examples."""
    torch.manual_seed(0)
    chat, steps = _Chat(base or BASE), min(len(examples), MOST_STEPS)
    weights = [OVERSAMPLING if one.needed else 1 for one in examples]
    drawn = random.Random(0).choices(examples, weights, k=steps * BATCH)
    trained = [one for one in chat.model.parameters() if one.requires_grad]
    optimizer = torch.optim.AdamW(trained, lr=RATE)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, steps, pct_start=0.1, cycle_momentum=False)
    for step in track(range(steps), "Training"):
        for example in drawn[step::steps]:  # one at a time, so no padding is computed
            chat.loss(example).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    chat.model = chat.model.merge_and_unload().eval()
    for part in (chat.model, chat.tokenizer):
        part.save_pretrained(folder)
    alike = {question_of(one): one for one in held_out}
    risks = {question: chat.risk(alike[question]) for question in track(list(alike), "Judging")}
    return [risks[question_of(one)] for one in held_out]
