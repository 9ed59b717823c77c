"""Item pipelines. A judged page passes through them in this order, and leaves as its records."""

PIPELINES = (
    "wiescrapy.pipelines.extraction.ExtractionPipeline",
    "wiescrapy.pipelines.teaching.TeachingPipeline",
    "wiescrapy.pipelines.repeats.RepeatsPipeline",
    "wiescrapy.pipelines.joining.JoiningPipeline",
    "wiescrapy.pipelines.records.RecordsPipeline",
)
