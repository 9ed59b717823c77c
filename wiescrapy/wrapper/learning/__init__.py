"""From labelled pages to a transducer: alignment, layout, and the training of its networks."""
