import type { Migration } from "kysely";
import * as conversations from "./001-conversations.ts";
import * as management from "./002-management.ts";
import * as deliveries from "./003-deliveries.ts";
import * as telephony from "./004-telephony.ts";
import * as knowledge from "./005-knowledge.ts";
import * as connections from "./006-connections.ts";
import * as threads from "./007-threads.ts";
import * as signIns from "./008-sign-ins.ts";
import * as cluster from "./009-cluster.ts";
import * as requests from "./010-requests.ts";
import * as contactZones from "./011-contact-zones.ts";
import * as timedOutWrites from "./012-timed-out-writes.ts";
import * as ignoredGuards from "./013-ignored-guards.ts";
import * as ownRetention from "./014-own-retention.ts";
import * as speechFallbacks from "./015-speech-fallbacks.ts";
import * as workspaces from "./016-workspaces.ts";
import * as people from "./017-people.ts";
import * as privacy from "./018-privacy.ts";
import * as folder from "./019-folder.ts";
import * as outcomes from "./020-outcomes.ts";
import * as analysis from "./021-analysis.ts";
import * as costAndAlerts from "./022-cost-and-alerts.ts";
import * as experiments from "./023-experiments.ts";
import * as importNotes from "./024-import-notes.ts";

/** Applied in the order of their names. A released one is never edited. */
export const migrations: Record<string, Migration> = {
  "001-conversations": conversations,
  "002-management": management,
  "003-deliveries": deliveries,
  "004-telephony": telephony,
  "005-knowledge": knowledge,
  "006-connections": connections,
  "007-threads": threads,
  "008-sign-ins": signIns,
  "009-cluster": cluster,
  "010-requests": requests,
  "011-contact-zones": contactZones,
  "012-timed-out-writes": timedOutWrites,
  "013-ignored-guards": ignoredGuards,
  "014-own-retention": ownRetention,
  "015-speech-fallbacks": speechFallbacks,
  "016-workspaces": workspaces,
  "017-people": people,
  "018-privacy": privacy,
  "019-folder": folder,
  "020-outcomes": outcomes,
  "021-analysis": analysis,
  "022-cost-and-alerts": costAndAlerts,
  "023-experiments": experiments,
  "024-import-notes": importNotes,
};
