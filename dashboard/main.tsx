import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { forgetWhatMayBeGone } from "./api/forgetting.ts";
import { queryClient } from "./api/queries.ts";
import { Shell } from "./shell.tsx";
import { SignedIn } from "./sign-in.tsx";
import { ignoreRepeatedPresses } from "./ui/repeated-presses.ts";

ignoreRepeatedPresses();
forgetWhatMayBeGone(queryClient);

createRoot(document.body.appendChild(document.createElement("div"))).render(
  <QueryClientProvider client={queryClient}>
    <SignedIn>{(key) => <Shell signedInWith={key} />}</SignedIn>
  </QueryClientProvider>,
);
