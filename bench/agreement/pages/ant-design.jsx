import * as A from 'antd';
import { useState } from 'react';
import { createRoot } from 'react-dom/client';

const options = (...names) => names.map((name) => ({ value: name, label: name }));
const items = (...names) => names.map((name) => ({ key: name, label: name }));
const field = (label, control) => <A.Form.Item label={label} name={label}>{control}</A.Form.Item>;

function Page() {
  const [open, setOpen] = useState(false);
  return <>
    <A.Menu mode="horizontal" items={items('Home', 'Help')} /><A.Typography.Title>Account</A.Typography.Title>
    <A.Breadcrumb items={[{ title: 'Start', href: '#' }, { title: 'Here' }]} /><A.Alert description="Read the terms." showIcon closable />
    <A.Form>
      {field('Email', <A.Input allowClear />)}{field('Password', <A.Input.Password />)}{field('Notes', <A.Input.TextArea />)}{field('Seats', <A.InputNumber />)}
      {field('Size', <A.Select options={options('Small', 'Large')} />)}{field('Day', <A.DatePicker />)}{field('Wi-Fi', <A.Switch />)}
      {field('Plan', <A.Radio.Group options={options('Free', 'Pro')} />)}{field('Volume', <A.Slider />)}{field('Stars', <A.Rate />)}
    </A.Form>
    <A.Checkbox>Agree</A.Checkbox><A.Input.Search placeholder="Search" /><A.Segmented options={['Bold', 'Italic']} /><A.Upload><A.Button>Picture</A.Button></A.Upload>
    <A.Tabs items={[{ key: '1', label: 'First', children: 'One' }, { key: '2', label: 'Second', children: 'Panel two' }]} />
    <A.Collapse items={[{ key: '1', label: 'Details', children: <a href="#">More</a> }]} /><A.Tag closable>News</A.Tag><A.Progress percent={25} />
    <A.Tree defaultExpandAll checkable treeData={[{ key: '1', title: 'Folders', children: [{ key: '2', title: 'Drafts' }] }]} />
    <A.Table rowSelection={{}} dataSource={[{ key: 1, name: 'Ada' }]} columns={[{ title: 'Name', dataIndex: 'name', sorter: true }, { render: () => <A.Button>Edit</A.Button> }]} />
    <A.Dropdown trigger={['click']} menu={{ items: items('Rename', 'Archive') }}><A.Button>Actions</A.Button></A.Dropdown>
    <A.Button onClick={() => setOpen(true)}>Open dialog</A.Button>
    <A.Modal title="Invite" open={open} onCancel={() => setOpen(false)}><p>Who is it for?</p><label>Guest <A.Input /></label></A.Modal>
  </>;
}

createRoot(document.body.appendChild(document.createElement('main'))).render(<Page />);
