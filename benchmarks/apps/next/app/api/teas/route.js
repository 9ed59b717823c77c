import { teas } from "../../teas";

export function GET(request) {
  const first = Number(request.nextUrl.searchParams.get("from"));
  return Response.json(teas.slice(first, first + 12));
}
