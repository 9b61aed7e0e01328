import { type ReactNode, useState } from "react";
import type { SessionRecord } from "../api/types.ts";
import { textIn } from "../api/types.ts";
import { Form } from "../forms/form.tsx";
import { SourceField } from "../forms/source-field.tsx";
import { navigate } from "../location.ts";
import { Badge } from "../ui/badge.tsx";
import { Button } from "../ui/button.tsx";
import { Card, Page } from "../ui/page.tsx";
import { BACK } from "./call-page.tsx";
import { RecordView } from "./record-view.tsx";
import { recordOfReport } from "./report.ts";
import { callerName } from "./wording.ts";

export function ReportPage(): ReactNode {
  const [record, setRecord] = useState<SessionRecord>();
  if (record)
    return (
      <Page
        title={callerName(record)}
        back={BACK}
        badge={<Badge>Report</Badge>}
        actions={<Button onClick={() => setRecord(undefined)}>Open another</Button>}
      >
        <RecordView
          record={record}
          facts={{ Agent: record.assistant_id, "SignalWire ID": record.id && <code>{record.id}</code> }}
        />
      </Page>
    );
  return (
    <Page title="Open a report" back={BACK}>
      <Card title="SignalWire post-prompt report" about="It is read in this browser, and is neither sent nor stored.">
        <Form
          name="report"
          verb="Open"
          send={async ({ report }) => ({ data: recordOfReport(textIn(report)) })}
          onDone={setRecord}
          onCancel={() => navigate("/calls")}
        >
          {(editing) => (
            <SourceField
              label="Report"
              path="report"
              help="The JSON that was posted to post_prompt_url."
              {...editing}
            />
          )}
        </Form>
      </Card>
    </Page>
  );
}
