import "antd/dist/antd.css";
import React from "react";
import { render } from "react-dom";
import { Claims } from "./claims.jsx";

render(<Claims />, document.getElementById("root"));
