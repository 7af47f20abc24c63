"""Scores for the comparisons of quality."""

from sacrebleu import corpus_bleu

from benchmarks.bench import Lines
from benchmarks.report import Row
from simul.api import Translator
from simul.evaluation.instances import Instance
from simul.evaluation.latency import mean_latencies


def scored(translator: Translator, sources: Lines, references: Lines) -> tuple[Row, list[str]]:
    """BLEU and LAAL, and the translations."""
    lines = zip(sources, translator.translate(sources), references, strict=True)
    instances = [Instance(source, output.text, reference, output.delays) for source, output, reference in lines]
    texts = [instance.prediction for instance in instances]
    return {"BLEU": corpus_bleu(texts, [list(references)]).score, "LAAL": mean_latencies(instances)["laal"]}, texts
