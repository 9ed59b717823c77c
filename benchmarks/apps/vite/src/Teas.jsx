import React, { useEffect, useRef, useState } from "react";
import "./teas.css";

export default function Teas() {
  const [teas, setTeas] = useState([]);
  const end = useRef();
  useEffect(() => {
    const watcher = new IntersectionObserver(async ([seen]) => {
      if (!seen.isIntersecting || teas.length >= 36) return;
      watcher.disconnect();
      setTeas([...teas, ...(await (await fetch(`/teas-${teas.length / 12}.json`)).json())]);
    });
    watcher.observe(end.current);
    return () => watcher.disconnect();
  }, [teas]);
  return (
    <main>
      <ul>
        {teas.map((tea) => (
          <li className="tea" key={tea.name}><h2>{tea.name}</h2><p className="price">{tea.price}</p></li>
        ))}
      </ul>
      <div ref={end} className="end" />
    </main>
  );
}
