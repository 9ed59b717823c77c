"use client";
import Link from "next/link";
import { useEffect, useState } from "react";

export default function Teas() {
  const [teas, setTeas] = useState([]);
  const more = async () => setTeas([...teas, ...(await (await fetch(`/api/teas?from=${teas.length}`)).json())]);
  useEffect(() => void more(), []);
  return (
    <main>
      <ul>
        {teas.map((tea) => (
          <li key={tea.id}>
            <h2><Link href={`/teas/${tea.id}`}>{tea.name}</Link></h2>
            <p className="price">{tea.price}</p>
          </li>
        ))}
      </ul>
      {teas.length < 36 && <button onClick={more}>Load more</button>}
    </main>
  );
}
