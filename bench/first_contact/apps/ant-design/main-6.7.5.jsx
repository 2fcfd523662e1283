import "antd/dist/reset.css";
import React from "react";
import { createRoot } from "react-dom/client";
import { Claims } from "./claims.jsx";

createRoot(document.getElementById("root")).render(<Claims />);
