export const teas = Array.from({ length: 36 }, (_, id) => ({
  id,
  name: `Blend number ${id}`,
  price: `£${id + 3}.50`,
}));
