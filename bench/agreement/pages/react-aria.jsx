import * as A from 'react-aria-components';
import { createRoot } from 'react-dom/client';

const choices = (...names) => <A.Popover style={{ background: 'white' }}><A.ListBox>{names.map((name) => <A.ListBoxItem key={name}>{name}</A.ListBoxItem>)}</A.ListBox></A.Popover>;
const segments = <A.DateInput>{(segment) => <A.DateSegment segment={segment} />}</A.DateInput>;

createRoot(document.body.appendChild(document.createElement('main'))).render(<>
  <A.Heading level={1}>Account</A.Heading>
  <A.Breadcrumbs><A.Breadcrumb><A.Link href="#">Start</A.Link></A.Breadcrumb><A.Breadcrumb><A.Link>Here</A.Link></A.Breadcrumb></A.Breadcrumbs>
  <A.TextField isRequired><A.Label>Email</A.Label><A.Input /><A.Text slot="description">Never shared</A.Text></A.TextField>
  <A.SearchField><A.Label>Search</A.Label><A.Input /><A.Button>x</A.Button></A.SearchField>
  <A.NumberField defaultValue={2}><A.Label>Seats</A.Label><A.Group><A.Button slot="decrement">-</A.Button><A.Input /><A.Button slot="increment">+</A.Button></A.Group></A.NumberField>
  <A.Select><A.Label>Size</A.Label><A.Button><A.SelectValue /></A.Button>{choices('Small', 'Large')}</A.Select>
  <A.ComboBox><A.Label>City</A.Label><A.Input /><A.Button>v</A.Button>{choices('Oslo', 'Lima')}</A.ComboBox>
  <A.Checkbox>Agree</A.Checkbox><A.Switch>Wi-Fi</A.Switch>
  <A.RadioGroup defaultValue="free"><A.Label>Plan</A.Label><A.Radio value="free">Free</A.Radio><A.Radio value="pro">Pro</A.Radio></A.RadioGroup>
  <A.Slider defaultValue={30}><A.Label>Volume</A.Label><A.SliderOutput /><A.SliderTrack style={{ height: 20 }}><A.SliderThumb style={{ width: 20, height: 20 }} /></A.SliderTrack></A.Slider>
  <A.DatePicker>
    <A.Label>Day</A.Label><A.Group>{segments}<A.Button>v</A.Button></A.Group>
    <A.Popover style={{ background: 'white' }}><A.Dialog><A.Calendar>
      <A.Button slot="previous">-</A.Button><A.Heading /><A.Button slot="next">+</A.Button><A.CalendarGrid>{(date) => <A.CalendarCell date={date} />}</A.CalendarGrid>
    </A.Calendar></A.Dialog></A.Popover>
  </A.DatePicker>
  <A.Tabs><A.TabList aria-label="Parts"><A.Tab id="1">First</A.Tab><A.Tab id="2">Second</A.Tab></A.TabList><A.TabPanel id="1">One</A.TabPanel><A.TabPanel id="2">Panel two</A.TabPanel></A.Tabs>
  <A.Disclosure><A.Heading><A.Button slot="trigger">Details</A.Button></A.Heading><A.DisclosurePanel><A.Link href="#">More</A.Link></A.DisclosurePanel></A.Disclosure>
  <A.Toolbar aria-label="Style"><A.ToggleButton>Bold</A.ToggleButton><A.Separator orientation="vertical" /></A.Toolbar>
  <A.ProgressBar value={25}><A.Label>Upload</A.Label></A.ProgressBar><A.Meter value={60}><A.Label>Space</A.Label></A.Meter>
  <A.TagGroup onRemove={() => {}}><A.Label>Tags</A.Label><A.TagList><A.Tag textValue="News">News<A.Button slot="remove">x</A.Button></A.Tag></A.TagList></A.TagGroup>
  <A.GridList aria-label="Folders" selectionMode="single"><A.GridListItem>Drafts</A.GridListItem><A.GridListItem>Sent</A.GridListItem></A.GridList>
  <A.Table aria-label="People" selectionMode="multiple">
    <A.TableHeader><A.Column><A.Checkbox slot="selection">all</A.Checkbox></A.Column><A.Column isRowHeader allowsSorting>Name</A.Column></A.TableHeader>
    <A.TableBody><A.Row><A.Cell><A.Checkbox slot="selection">one</A.Checkbox></A.Cell><A.Cell>Ada</A.Cell></A.Row></A.TableBody>
  </A.Table>
  <A.MenuTrigger><A.Button>Actions</A.Button><A.Popover style={{ background: 'white' }}><A.Menu><A.MenuItem>Rename</A.MenuItem><A.MenuItem isDisabled>Archive</A.MenuItem></A.Menu></A.Popover></A.MenuTrigger>
  <A.DialogTrigger>
    <A.Button>Open dialog</A.Button>
    <A.Modal style={{ position: 'fixed', inset: '20%', background: 'white' }}><A.Dialog>
      <A.Heading slot="title">Invite</A.Heading><p>Who is it for?</p><A.TextField><A.Label>Guest</A.Label><A.Input /></A.TextField><A.Button slot="close">Cancel</A.Button>
    </A.Dialog></A.Modal>
  </A.DialogTrigger>
</>);
