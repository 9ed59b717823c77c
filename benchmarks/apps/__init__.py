"""A Vite and a Next.js app of our own, each with 36 teas that load in three batches."""
