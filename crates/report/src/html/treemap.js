/** Lays items out in a box, each with an area in proportion to its size, by halving along the longer side. */
function treemap(items, x, y, width, height) {
  if (items.length < 2) return items.map((item) => ({ item, x, y, width, height }));
  const total = items.reduce((sum, item) => sum + item.size, 0);
  let count = 1;
  let size = items[0].size;
  while (count < items.length - 1 && size + items[count].size / 2 < total / 2) size += items[count++].size;
  const [first, rest, share] = [items.slice(0, count), items.slice(count), size / total];
  return width > height
    ? treemap(first, x, y, width * share, height).concat(treemap(rest, x + width * share, y, width * (1 - share), height))
    : treemap(first, x, y, width, height * share).concat(treemap(rest, x, y + height * share, width, height * (1 - share)));
}
