import { teas } from "../../teas";

export default async function Tea({ params }) {
  const tea = teas[(await params).id];
  return <main><h1>{tea.name}</h1><dl><dt>Harvest</dt><dd>Week {tea.id + 10}</dd></dl></main>;
}
