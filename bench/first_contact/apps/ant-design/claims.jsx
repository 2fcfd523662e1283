// Expense claims. The source is the same for every release of Ant Design.
import React, { useEffect, useState } from "react";
import {
  Button, Checkbox, DatePicker, Drawer, Dropdown, Form, Input, InputNumber, Modal, Popconfirm, Radio, Select, Space,
  Table, Tag, Typography, message,
} from "antd";

const CATEGORIES = ["Travel", "Meals", "Hotel", "Training", "Supplies"];
const COLOURS = { Submitted: "blue", Approved: "green", Rejected: "red" };
const required = [{ required: true }];

function ClaimForm({ claim, onSave }) {
  const finish = ({ spent, ...values }) => onSave(spent ? { ...values, spent: spent.format("YYYY-MM-DD") } : values);
  return (
    <Form name="claim" layout="vertical" initialValues={claim} onFinish={finish}>
      <Form.Item name="purpose" label="Purpose" rules={required}><Input /></Form.Item>
      <Form.Item name="category" label="Category" rules={required}>
        <Select options={CATEGORIES.map((value) => ({ value, label: value }))} />
      </Form.Item>
      <Form.Item name="amount" label="Amount" rules={required}><InputNumber min={0} /></Form.Item>
      {!claim.id && <Form.Item name="spent" label="Spent on" rules={required}><DatePicker /></Form.Item>}
      <Form.Item name="payment" label="Paid with" rules={required}>
        <Radio.Group options={["Own money", "Company card"]} />
      </Form.Item>
      <Form.Item name="receipt" valuePropName="checked"><Checkbox>Receipt handed in</Checkbox></Form.Item>
      <Button type="primary" htmlType="submit">Save</Button>
    </Form>
  );
}

export function Claims() {
  const [claims, setClaims] = useState([]);
  const [adding, setAdding] = useState(false);
  const [edited, setEdited] = useState(null);
  const [selected, setSelected] = useState([]);
  const load = async () => setClaims(await (await fetch("/claims")).json());
  useEffect(() => void load(), []);

  async function send(method, ids, values = {}) {
    const answer = await fetch("/claims", { method, body: JSON.stringify({ ids, values }) });
    if (!answer.ok) return void message.error("The change was not saved");
    await load();
    setAdding(false);
    setEdited(null);
    setSelected([]);
    message.success("Done");
  }

  const columns = [
    { title: "Number", dataIndex: "id", render: (id) => `CL-${id}` },
    { title: "Purpose", dataIndex: "purpose" },
    {
      title: "Category",
      dataIndex: "category",
      filters: CATEGORIES.map((value) => ({ value, text: value })),
      onFilter: (value, claim) => claim.category === value,
    },
    { title: "Amount", dataIndex: "amount", sorter: (a, b) => a.amount - b.amount },
    { title: "Spent on", dataIndex: "spent" },
    { title: "Status", dataIndex: "status", render: (status) => <Tag color={COLOURS[status]}>{status}</Tag> },
    {
      title: "Actions",
      render: (_, claim) => (
        <Space>
          <Button size="small" onClick={() => setEdited(claim)}>Edit</Button>
          <Popconfirm title="Delete this claim?" onConfirm={() => send("DELETE", [claim.id])}>
            <Button size="small" danger>Delete</Button>
          </Popconfirm>
        </Space>
      ),
    },
  ];
  const decisions = {
    items: [{ key: "Approved", label: "Approve" }, { key: "Rejected", label: "Reject" }],
    onClick: ({ key }) => send("PATCH", selected, { status: key }),
  };

  return (
    <main style={{ padding: 24 }}>
      <Typography.Title level={3}>Expense claims</Typography.Title>
      <Space style={{ marginBottom: 16 }}>
        <Button type="primary" onClick={() => setAdding(true)}>New claim</Button>
        <Dropdown menu={decisions} trigger={["click"]} disabled={!selected.length}><Button>Decide</Button></Dropdown>
      </Space>
      <Table
        rowKey="id"
        columns={columns}
        dataSource={claims}
        pagination={{ pageSize: 6 }}
        rowSelection={{ selectedRowKeys: selected, onChange: setSelected }}
      />
      <Modal title="New claim" open={adding} footer={null} onCancel={() => setAdding(false)}>
        {adding && <ClaimForm claim={{ receipt: false }} onSave={(values) => send("POST", [], values)} />}
      </Modal>
      <Drawer title="Edit claim" open={!!edited} onClose={() => setEdited(null)}>
        {edited && <ClaimForm claim={edited} onSave={(values) => send("PATCH", [edited.id], values)} />}
      </Drawer>
    </main>
  );
}
