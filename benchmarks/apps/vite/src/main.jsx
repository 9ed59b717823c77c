import React, { Suspense, lazy } from "react";
import { createRoot } from "react-dom/client";
import { HashRouter, Link, Route, Routes } from "react-router";

const Teas = lazy(() => import("./Teas.jsx"));

createRoot(document.querySelector("#app")).render(
  <HashRouter>
    <Suspense fallback="Loading">
      <Routes>
        <Route path="/" element={<Link to="/teas">Our teas</Link>} />
        <Route path="/teas" element={<Teas />} />
      </Routes>
    </Suspense>
  </HashRouter>,
);
