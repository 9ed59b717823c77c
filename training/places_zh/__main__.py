"""Rebuild the places-zh model. If it is stopped, the same command resumes."""

import argparse
import sys
from pathlib import Path

from training.places_zh.build import Recipe, build
from wiescrapy.errors import InputError


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.places_zh", description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="the folder that holds poi/ and gazetteer/")
    add("-o", "--output", type=Path, default=Path("models/places-zh"))
    add("--work", type=Path, default=Path("build/places-zh"), help="keeps the fp32 models")
    add("--encoder", default=Recipe.encoder, help="a local copy of %(default)s")
    add("--texts", type=int, default=Recipe.texts, help="texts to generate for the student")
    add("--teacher-texts", type=int, default=Recipe.teacher_texts, help="0 for no teacher")
    add("--prose-texts", type=int, default=Recipe.prose_texts, help="texts to sample from BERT")
    options = parser.parse_args()
    recipe = Recipe(options.encoder, options.texts, options.teacher_texts, options.prose_texts)
    try:
        build(options.data, options.work, options.output, recipe)
    except InputError as error:
        sys.exit(f"wiescrapy: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
